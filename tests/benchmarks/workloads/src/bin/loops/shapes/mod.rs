//! One copy of every shape. `haskell/Shapes.hs` mirrors the shapes of calls.

mod allocation;
mod futures;
mod one_leaf;
mod recursion;
mod shared_leaf;
mod siblings;
mod values;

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
    values::ZIPF,
    values::ZIPF_IN_MAP,
    values::NINE_IN_TEN,
    values::NINE_IN_TEN_IN_MAP,
    values::UNIFORM,
    values::UNIFORM_IN_MAP,
];
