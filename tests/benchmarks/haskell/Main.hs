{-# LANGUAGE CApiFFI #-}

-- | Times a shape as workloads/src/slices.rs does, with the same arguments and @slice@ lines.
module Main (main) where

import Control.Concurrent
import Control.Exception (evaluate)
import Control.Monad
import Foreign
import Foreign.C
import GHC.Clock (getMonotonicTimeNSec)
import System.Environment (getArgs)
import Text.Printf (printf)

import qualified Copy0
import qualified Copy1
import qualified Copy2
import qualified Copy3
import qualified Copy4
import qualified Copy5
import qualified Copy6
import qualified Copy7

main :: IO ()
main = do
  [name, threadsText, roundText] <- getArgs
  let threads = read threadsText
      copies = [shape | (shapeName, shape) <- allShapes, shapeName == name]
      rotated = take (length copies) (drop (read roundText) (cycle (zip [0 :: Int ..] copies)))
  batches <- calibrate (fst (head copies)) 1
  forM_ rotated $ \(copy, (batch, calls)) -> replicateM_ 2 $ do
    start <- getMonotonicTimeNSec
    cpus <- onEachCapability threads (timeBatches batch batches)
    end <- getMonotonicTimeNSec
    let cpu = sum cpus / fromIntegral threads
        overlap = cpu / fromIntegral (end - start)
    printf "slice %d %f %f\n" copy (cpu / fromIntegral (batches * calls)) overlap

allShapes :: [(String, (Int -> Int, Int))]
allShapes =
  concat
    [ Copy0.shapes, Copy1.shapes, Copy2.shapes, Copy3.shapes
    , Copy4.shapes, Copy5.shapes, Copy6.shapes, Copy7.shapes
    ]

sliceNs :: Double
sliceNs = 5e6

-- | How many batches fill a slice.
calibrate :: (Int -> Int) -> Int -> IO Int
calibrate batch batches = do
  cpu <- timeBatches batch batches
  if cpu >= sliceNs / 4
    then pure (ceiling (fromIntegral batches * sliceNs / cpu))
    else calibrate batch (batches * 2)

-- | With +RTS -qa, each capability is pinned to a CPU.
onEachCapability :: Int -> IO a -> IO [a]
onEachCapability count action = mapM start (reverse [0 .. count - 1]) >>= mapM takeMVar
  where
    start capability = do
      result <- newEmptyMVar
      _ <- forkOn capability (action >>= putMVar result)
      pure result

-- | Nanoseconds of this thread's CPU time.
timeBatches :: (Int -> Int) -> Int -> IO Double
timeBatches batch batches = do
  before <- threadCpuNs
  forM_ [1 .. batches] (evaluate . batch)
  subtract before <$> threadCpuNs
{-# NOINLINE timeBatches #-}

threadCpuNs :: IO Double
threadCpuNs = allocaArray 2 $ \time -> do
  throwErrnoIfMinus1_ "clock_gettime" (clockGetTime threadCpuClock time)
  [seconds, nanoseconds] <- peekArray 2 time
  pure (fromIntegral seconds * 1e9 + fromIntegral nanoseconds)

foreign import capi unsafe "time.h value CLOCK_THREAD_CPUTIME_ID" threadCpuClock :: CInt

-- A safe call could resume on another OS thread, whose clock is another.
foreign import ccall unsafe "clock_gettime" clockGetTime :: CInt -> Ptr CLong -> IO CInt
