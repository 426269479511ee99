//! The C library's names for the recorder's stand-ins, as an archive of their own.

#![no_std]

__ccprof::with_stand_in_names!(c_names, pthread_create);
