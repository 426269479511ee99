//! Part of ccprof.
