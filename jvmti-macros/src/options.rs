//! The derives for an options struct and for an enum of values.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Result};

use crate::options_attributes::{Entry, Owner, docs, read_library, refuse_clashes};

/// Expands `#[derive(Options)]`.
pub(crate) fn derive_options(input: &DeriveInput) -> Result<TokenStream> {
    let fields = match &input.data {
        Data::Struct(data) if matches!(data.fields, Fields::Unnamed(_)) => {
            return Err(Error::new_spanned(
                &data.fields,
                "options need named fields: the names are the keys",
            ));
        }
        Data::Struct(data) => &data.fields,
        _ => {
            let message =
                "`Options` is derived for a struct; for an enum of values, derive `OptionValue`";
            return Err(Error::new_spanned(&input.ident, message));
        }
    };
    let library = read_library(&input.attrs)?;
    let (mut entries, mut keys, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let named = fields.iter().filter_map(|field| Some((field.ident.as_ref()?, field)));
    for (index, (ident, field)) in named.enumerate() {
        let entry = Entry::read(ident, &field.attrs, Owner::Field)?;
        let (name, doc, ty) = (&entry.name, docs(&field.attrs), &field.ty);
        let default = optional(entry.default.as_deref());
        let required = entry.is_required.then(|| quote!(.required()));
        keys.push(
            quote!(#library::__private::options::Key::of::<#ty>(#name, #doc, #default)#required),
        );
        let value = quote_spanned!(ty.span()=> field::<#ty>);
        values.push(quote!(#ident: __given.#value(#index)?));
        entries.push(entry);
    }
    refuse_clashes(&entries)?;
    let (ident, about) = (&input.ident, docs(&input.attrs));
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #generics #library::options::Options for #ident #arguments #bounds {
            fn parse(__text: &::core::primitive::str) -> #library::Result<Self> {
                #library::__private::options::parse(__text)
            }
        }

        #[automatically_derived]
        impl #generics #library::__private::options::Derived for #ident #arguments #bounds {
            fn __read(__reader: #library::__private::options::Reader<'_>) -> #library::Result<Self> {
                let __given = __reader(#about, &[#(#keys),*])?;
                ::core::result::Result::Ok(Self { #(#values),* })
            }
        }
    })
}

/// Expands `#[derive(OptionValue)]`.
pub(crate) fn derive_value(input: &DeriveInput) -> Result<TokenStream> {
    let ident = &input.ident;
    let variants = match &input.data {
        Data::Enum(data) if !data.variants.is_empty() => &data.variants,
        _ => {
            let message = "`OptionValue` is derived for an enum with at least one variant; implement it for other types";
            return Err(Error::new_spanned(ident, message));
        }
    };
    let library = read_library(&input.attrs)?;
    let (mut entries, mut default) = (Vec::new(), None);
    for variant in variants {
        if !matches!(variant.fields, Fields::Unit) {
            let message = "a variant that is an option's value cannot have fields";
            return Err(Error::new_spanned(&variant.fields, message));
        }
        let entry = Entry::read(&variant.ident, &variant.attrs, Owner::Variant)?;
        if variant.attrs.iter().any(|attribute| attribute.path().is_ident("default")) {
            default = Some(entry.name.clone());
        }
        entries.push(entry);
    }
    refuse_clashes(&entries)?;
    let names: Vec<_> = entries.iter().map(|entry| entry.name.as_str()).collect();
    let (form, default) = (names.join("|"), optional(default.as_deref()));
    let mut chosen: Vec<_> = variants.iter().map(|variant| &variant.ident).collect();
    let (mut aliases, mut endings) = (Vec::new(), Vec::new());
    for (entry, variant) in entries.iter().zip(variants) {
        let name = &entry.name;
        aliases.extend(&entry.aliases);
        chosen.extend(entry.aliases.iter().map(|_| &variant.ident));
        endings.extend(entry.endings.iter().map(|ending| quote!((#ending, #name))));
    }
    let indices = 0..chosen.len();
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #generics #library::options::OptionValue for #ident #arguments #bounds {
            const FORM: &'static ::core::primitive::str = #form;
            const DEFAULT: ::core::option::Option<&'static ::core::primitive::str> = #default;
            const __ENDINGS: #library::__private::options::Endings = &[#(#endings),*];

            fn parse(__text: &::core::primitive::str) -> #library::Result<Self> {
                match #library::__private::options::choose(__text, &[#(#names),*], &[#(#aliases),*])? {
                    #(#indices => ::core::result::Result::Ok(Self::#chosen),)*
                    _ => ::core::unreachable!(),
                }
            }
        }
    })
}

fn optional(text: Option<&str>) -> TokenStream {
    match text {
        Some(text) => quote!(::core::option::Option::Some(#text)),
        None => quote!(::core::option::Option::None),
    }
}
