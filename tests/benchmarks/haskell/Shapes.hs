{-# LANGUAGE BangPatterns, CPP #-}
{-# OPTIONS_GHC -fprof-auto-top #-}

-- | The shapes of calls in workloads/src/bin/loops/shapes, for GHC.
--
-- Under -prof, each top-level function that is not INLINE gets an SCC.
-- The driver compiles this file eight times, as Copy0 to Copy7.
module Shapes (shapes) where

import Data.Bits (complement, xor)

-- | Each shape's name, its batch, and the calls that a batch makes.
shapes :: [(String, (Int -> Int, Int))]
shapes =
  [ ("one-leaf", (onlyParent, 1 + 1024))
  , ("siblings", (parent, 1 + 128 * 8))
  , ("shared-leaf", (root, 1 + 8 * 64 * 2))
  , ("direct-recursion", (direct, 1 + 64 * 16))
  , ("tree-recursion", (tree, 1024))
  , ("mutual-recursion", (mutual, 1 + 64 * 16))
  ]

work :: Int -> Int -> Int
work x salt = (x * 0x1e3779b9) `xor` (0x20000000 + salt)
{-# INLINE work #-}

turns :: Int -> (Int -> Int) -> Int -> Int
turns count call x = go x x
  where
    go !total !turn
      | turn == x + count = total
      | otherwise = go (total `xor` call turn) (turn + 1)
{-# INLINE turns #-}

-- An empty comment joins two tokens in GHC's preprocessor.
#define EIGHT(m, n) m(n/**/0) m(n/**/1) m(n/**/2) m(n/**/3) m(n/**/4) m(n/**/5) m(n/**/6) m(n/**/7)
#define SIXTY_FOUR(m) EIGHT(m,1) EIGHT(m,2) EIGHT(m,3) EIGHT(m,4) EIGHT(m,5) EIGHT(m,6) EIGHT(m,7) EIGHT(m,8)
#define CENTRE(name) name :: Int -> Int; {-# NOINLINE name #-}; name

CENTRE(onlyParent) x = turns 1024 onlyLeaf x
CENTRE(onlyLeaf) x = work x 1

#define LEAF(n) CENTRE(leaf/**/n) x = work x n;
#define CALL_LEAF(n) `xor` leaf/**/n turn
CENTRE(parent) x = turns 128 (\turn -> 0 EIGHT(CALL_LEAF,1)) x
EIGHT(LEAF,1)

#define PARENT(n) CENTRE(parent/**/n) x = work (leaf x) n;
#define CALL_PARENT(n) `xor` parent/**/n turn
CENTRE(root) x = turns 8 (\turn -> 0 SIXTY_FOUR(CALL_PARENT)) x
SIXTY_FOUR(PARENT)
CENTRE(leaf) x = work x 0

CENTRE(direct) x = turns 64 (descend 16) x
CENTRE(tree) x = work (branch 10 x) 0
CENTRE(mutual) x = turns 64 (ping 16) x

descend, branch, ping, pong :: Int -> Int -> Int
descend depth !x = if depth == 1 then x else work (descend (depth - 1) x) 0
branch depth !x =
  if depth == 1 then x else work (branch (depth - 1) x `xor` branch (depth - 1) (complement x)) 0
ping depth !x = if depth == 1 then x else work (pong (depth - 1) x) 1
pong depth !x = if depth == 1 then x else work (ping (depth - 1) x) 2
{-# NOINLINE descend #-}
{-# NOINLINE branch #-}
{-# NOINLINE ping #-}
{-# NOINLINE pong #-}
