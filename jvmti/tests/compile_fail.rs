//! Misuse that must not compile, with the errors that it gives.
//!
//! After changing a message, run with `TRYBUILD=overwrite` and read the difference.

#[test]
fn misuse_is_a_compile_error() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*/*.rs");
}
