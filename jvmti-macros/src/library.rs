//! Where generated code finds the library.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::meta::ParseNestedMeta;
use syn::{Error, LitStr, Path, Result};

/// The library's path: `::jvmti`, unless `crate = …` gives another.
#[derive(Default)]
pub(crate) struct Library(Option<Path>);

impl Library {
    /// Reads the value of `crate = …`, with or without quotes.
    pub(crate) fn read(&mut self, meta: &ParseNestedMeta<'_>) -> Result<()> {
        const EXPECTED: &str = "expected the library's path in Rust, such as `crate = my_jvmti`";
        if self.0.is_some() {
            return Err(Error::new_spanned(&meta.path, "this is given twice"));
        }
        let value = meta.value()?;
        let span = value.span();
        let path = match value.parse::<Option<LitStr>>()? {
            Some(text) => text.parse_with(Path::parse_mod_style).ok(),
            // A package's name, such as `my-jvmti`, begins like a path.
            None => Path::parse_mod_style(value).ok().filter(|_| !value.peek(syn::Token![-])),
        };
        self.0 = Some(path.ok_or_else(|| Error::new(span, EXPECTED))?);
        Ok(())
    }
}

impl ToTokens for Library {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match &self.0 {
            Some(path) => path.to_tokens(tokens),
            None => tokens.extend(quote!(::jvmti)),
        }
    }
}
