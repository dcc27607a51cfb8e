fn main() {
    // The examples are built in, and the compiler would not notice a new one.
    println!("cargo::rerun-if-changed=../../../fixtures/examples");
}
