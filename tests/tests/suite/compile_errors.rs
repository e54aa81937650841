//! What must not compile, and what rustc says about it. `TRYBUILD=overwrite` updates the messages.

#[test]
fn mistakes_get_their_messages() {
    trybuild::TestCases::new().compile_fail("tests/ui/*/*.rs");
}
