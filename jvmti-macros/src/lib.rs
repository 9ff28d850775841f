//! The macros of `safe-jvmti`. Use them through that crate, which re-exports them.

mod agent;
mod library;
mod options;
mod options_attributes;

use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Turns `impl Agent for YourType` into an agent that the JVM can load, by exporting
/// `Agent_OnLoad`, `Agent_OnAttach` and `Agent_OnUnload`.
///
/// | Argument | Meaning |
/// |---|---|
/// | `name = "gctest"` | The agent's name in messages and in symbols. The default is the crate's name. |
/// | `linkage = "dynamic"` | The default: the entry points of a shared library with one agent. |
/// | `linkage = "static"` | `Agent_OnLoad_NAME` and so on instead, for linking into a program. Several such agents can share a library, and `help` does not end the process. |
/// | `linkage = "both"` | Both sets. |
/// | `jni_on_load` | Also starts the agent, without options, when Java calls `System.loadLibrary`. |
/// | `crate = my_jvmti` | The library's path, if it is not `jvmti`: `Cargo.toml` renames it, or another crate re-exports it. It may be in quotes. |
#[proc_macro_attribute]
pub fn jvmti_agent(arguments: TokenStream, item: TokenStream) -> TokenStream {
    agent::expand(arguments.into(), item.into()).into()
}

/// Reads a struct from an agent's `key=value,flag` options, and answers `help` from its doc comments.
///
/// Each field is a key: `max_depth` is `max-depth`. Its type is an `OptionValue`, an `Option` of
/// one (the key may be absent) or a `Vec` of one (the key may repeat). Any other key is required,
/// unless the field or its type has a default.
///
/// - `#[option(default = "512k")]` gives the default, as a user would type it.
/// - `#[option(required)]` has the key be given even if its type has a default, or is a `Vec`.
/// - `#[option(rename = "type")]` gives the key another name.
/// - `#[option(crate = my_jvmti)]`, on the struct, gives the library's path if it is not `jvmti`.
#[proc_macro_derive(Options, attributes(option))]
pub fn derive_options(input: TokenStream) -> TokenStream {
    let output = options::derive_options(&parse_macro_input!(input));
    output.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes an enum without fields the value of an option: `ClassName` is `class-name`.
///
/// - `#[option(rename = "gc")]` gives a variant another name.
/// - `#[option(alias = "folded")]` also takes that word, which `help` does not show.
/// - `#[option(ending = "htm")]`, in a controlled agent's `Format`, has files that end so choose the
///   variant, as those that end in its name do. This and `alias` can be repeated.
/// - The variant marked `#[default]` for `#[derive(Default)]` is also the option's default.
/// - `#[option(crate = my_jvmti)]`, on the enum, gives the library's path if it is not `jvmti`.
#[proc_macro_derive(OptionValue, attributes(option))]
pub fn derive_option_value(input: TokenStream) -> TokenStream {
    let output = options::derive_value(&parse_macro_input!(input));
    output.unwrap_or_else(syn::Error::into_compile_error).into()
}
