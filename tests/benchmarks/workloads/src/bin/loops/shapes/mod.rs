//! One copy of every shape. `haskell/Shapes.hs` mirrors the shapes of calls.

mod allocation;
mod futures;
mod one_leaf;
mod recursion;
mod shared_leaf;
mod siblings;

use workloads::shape::Shape;

pub const SHAPES: &[Shape] = &[
    one_leaf::SHAPE,
    siblings::SHAPE,
    shared_leaf::SHAPE,
    recursion::DIRECT,
    recursion::TREE,
    recursion::MUTUAL,
    allocation::SHAPE,
    futures::POLL,
    futures::READY,
];
