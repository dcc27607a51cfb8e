//! Many runs together: samples, patterns and comparison.
