//! `#[jvmti_agent]`: lists the handlers, and exports the entry points.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{Error, FnArg, ImplItem, ItemImpl, Lifetime, LitStr, Result};

use crate::library::Library;

/// The attribute's arguments.
struct Arguments {
    name: String,
    dynamic: bool,
    linked: bool,
    jni_on_load: bool,
}

impl Arguments {
    /// `library` is set even if a later argument is wrong.
    fn parse(tokens: TokenStream, library: &mut Library) -> Result<Self> {
        let (mut name, mut linkage, mut jni_on_load) = (None::<LitStr>, None::<LitStr>, false);
        let parser = syn::meta::parser(|meta| {
            let repeated = match meta.path.get_ident().map(ToString::to_string).as_deref() {
                Some("name") => name.replace(meta.value()?.parse()?).is_some(),
                Some("linkage") => linkage.replace(meta.value()?.parse()?).is_some(),
                Some("jni_on_load") => std::mem::replace(&mut jni_on_load, true),
                Some("crate") => return library.read(&meta),
                _ => {
                    return Err(meta.error(
                        "expected `name = \"…\"`, `linkage = \"…\"`, `jni_on_load` or `crate = …`",
                    ));
                }
            };
            if repeated { Err(meta.error("this argument is given twice")) } else { Ok(()) }
        });
        parser.parse2(tokens)?;
        let (dynamic, linked) = match linkage.as_ref().map(|text| (text.value(), text)) {
            None => (true, false),
            Some((value, text)) => match value.as_str() {
                "dynamic" => (true, false),
                "static" => (false, true),
                "both" => (true, true),
                _ => {
                    return Err(Error::new_spanned(
                        text,
                        "expected \"dynamic\", \"static\" or \"both\"",
                    ));
                }
            },
        };
        let is_symbol = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let name = match name {
            Some(name) if is_symbol(&name.value()) => name.value(),
            Some(name) => {
                return Err(Error::new_spanned(
                    name,
                    "a name becomes part of C symbols: use letters, digits and `_`",
                ));
            }
            None => std::env::var("CARGO_CRATE_NAME").unwrap_or_else(|_| "agent".to_owned()),
        };
        Ok(Self { name, dynamic, linked, jni_on_load })
    }
}

/// The item is always emitted again, so that a mistake here causes no further errors.
pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut block = match agent_impl(item.clone()) {
        Ok(block) => block,
        Err(error) => return [item, error.into_compile_error()].into_iter().collect(),
    };
    let mut library = Library::default();
    let arguments = Arguments::parse(arguments, &mut library);
    let added = match check(&block).and(arguments) {
        Ok(arguments) => generate(&block, &arguments, &library),
        Err(error) => {
            [error.into_compile_error(), placeholder(&block, &library)].into_iter().collect()
        }
    };
    make_receivers_static(&mut block);
    quote!(#block #added)
}

/// Gives each plain `&self` the trait's `'static`, without which it could not call another handler.
fn make_receivers_static(block: &mut ItemImpl) {
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else { continue };
        let Some(FnArg::Receiver(receiver)) = method.sig.inputs.first_mut() else { continue };
        if let Some((and, lifetime @ None)) = &mut receiver.reference {
            *lifetime = Some(Lifetime::new("'static", and.span));
        }
    }
}

fn agent_impl(item: TokenStream) -> Result<ItemImpl> {
    const PLACE: &str = "`#[jvmti_agent]` belongs on `impl Agent for YourType`";
    let block = match syn::parse2(item)? {
        syn::Item::Impl(block) => block,
        other => return Err(Error::new_spanned(other, PLACE)),
    };
    if block.trait_.is_none() {
        return Err(Error::new_spanned(&block.self_ty, PLACE));
    }
    Ok(block)
}

fn check(block: &ItemImpl) -> Result<()> {
    const GENERIC: &str = "an agent cannot be generic: the JVM loads one type";
    const HIDDEN: &str = "`#[jvmti_agent]` cannot see the handlers that a macro writes, so they \
                          would get no events; have the macro write the whole impl";
    if !block.generics.params.is_empty() {
        return Err(Error::new_spanned(&block.generics, GENERIC));
    }
    match block.items.iter().find(|item| matches!(item, ImplItem::Macro(_))) {
        Some(call) => Err(Error::new_spanned(call, HIDDEN)),
        None => Ok(()),
    }
}

/// Stands beside an error, so that the compiler does not also say that the attribute is missing.
fn placeholder(block: &ItemImpl, library: &Library) -> TokenStream {
    let (agent, mut generics) = (&block.self_ty, block.generics.clone());
    generics.make_where_clause().predicates.push(syn::parse_quote!(Self: 'static));
    let (parameters, _, bounds) = generics.split_for_impl();
    quote! {
        impl #parameters #library::__private::Registered for #agent #bounds {
            const HANDLERS: &'static [&'static str] = &[];

            fn slot() -> &'static #library::__private::Slot<Self> {
                ::core::unreachable!()
            }
        }
    }
}

fn generate(block: &ItemImpl, arguments: &Arguments, library: &Library) -> TokenStream {
    let (agent, name) = (&block.self_ty, &arguments.name);
    let private = quote!(#library::__private);
    let handlers = block.items.iter().filter_map(|item| {
        let ImplItem::Fn(method) = item else { return None };
        let conditions = method.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        let name = LitStr::new(&method.sig.ident.unraw().to_string(), Span::call_site());
        Some(quote!(#(#conditions)* #name))
    });
    let suffixes =
        [arguments.dynamic.then(String::new), arguments.linked.then(|| format!("_{name}"))];
    let entry_points = suffixes
        .iter()
        .flatten()
        .map(|suffix| entry_points(&private, agent, suffix, arguments.jni_on_load));
    quote! {
        const _: () = {
            impl #private::Registered for #agent {
                const HANDLERS: &'static [&'static str] = &[#(#handlers),*];

                #[inline(always)]
                fn slot() -> &'static #private::Slot<Self> {
                    static SLOT: #private::Slot<#agent> = #private::Slot::new(#name, <#agent as #private::Registered>::HANDLERS);
                    &SLOT
                }
            }

            #(#entry_points)*
        };
    }
}

fn entry_points(
    private: &TokenStream,
    agent: &syn::Type,
    suffix: &str,
    jni_on_load: bool,
) -> TokenStream {
    let (pointer, linked) = (quote!(*mut ::core::ffi::c_void), !suffix.is_empty());
    let loads = [format_ident!("Agent_OnLoad{suffix}"), format_ident!("Agent_OnAttach{suffix}")];
    let (unload, jni_load) =
        (format_ident!("Agent_OnUnload{suffix}"), format_ident!("JNI_OnLoad{suffix}"));
    let jni_load = jni_on_load.then(|| {
        quote! {
            #[unsafe(no_mangle)]
            unsafe extern "system" fn #jni_load(vm: #pointer, _: #pointer) -> i32 {
                // SAFETY: the JVM calls this with its own pointer.
                unsafe { #private::on_jni_load::<#agent>(vm) }
            }
        }
    });
    quote! {
        #(
            #[unsafe(no_mangle)]
            unsafe extern "system" fn #loads(vm: #pointer, options: *const ::core::ffi::c_char, _: #pointer) -> i32 {
                // SAFETY: the JVM calls this with its own pointer and the option string.
                unsafe { #private::on_load::<#agent>(vm, options, #linked) }
            }
        )*

        #[unsafe(no_mangle)]
        extern "system" fn #unload(_: #pointer) {
            #private::on_unload::<#agent>()
        }

        #jni_load
    }
}
