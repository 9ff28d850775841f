//! Finds the name under which the user's crate knows the library.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// The path of the library in generated code: `::jvmti`, unless the dependency is renamed.
pub(crate) fn path() -> TokenStream {
    // The package's name is not its library's name, so only a rename changes the path.
    let name = match crate_name("safe-jvmti") {
        Ok(FoundCrate::Name(name)) if name != "safe_jvmti" => name,
        _ => "jvmti".to_owned(),
    };
    let name = Ident::new(&name, Span::call_site());
    quote!(::#name)
}
