//! Generates `jvmti-sys` from the JDK's headers.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use bindgen::callbacks::{DeriveTrait, ImplementsTrait, ParseCallbacks};
use bindgen::{Abi, EnumVariation, Formatter, RustEdition, RustTarget};

use crate::{File, Result, rustfmt};

const JDK: u32 = 25;

pub(crate) fn generate(root: &Path) -> Result<Vec<File>> {
    let (include, header) = jdk_header()?;
    let declarations = portable(&rustfmt(&bindgen(root, &include)?)?);
    let capabilities = capabilities(&header)?;

    let mut bits = String::new();
    for (bit, name) in capabilities.iter().enumerate() {
        writeln!(bits, "pub const {name}: usize = {bit};")?;
    }
    let file = |path, text: &str| -> Result<File> {
        let banner = format!("// Generated from JDK {JDK}'s headers by `cargo generate-headers`.");
        let text = rustfmt(&format!("{banner}\n\n{text}"))?;
        Ok(File { path, text })
    };
    Ok(vec![
        file("jvmti-sys/src/bindings.rs", &declarations)?,
        file("jvmti-sys/src/capability.rs", &bits)?,
        file("jvmti-sys/tests/abi/inventory.rs", &inventory(&declarations, &capabilities)?)?,
    ])
}

/// The JDK's include folder, and the text of its `jvmti.h`.
fn jdk_header() -> Result<(PathBuf, String)> {
    let home = env::var_os("JAVA_HOME").ok_or(format!("set JAVA_HOME to a JDK {JDK}"))?;
    let include = Path::new(&home).join("include");
    let path = include.join("jvmti.h");
    let header =
        fs::read_to_string(&path).map_err(|e| format!("cannot read {}: {e}", path.display()))?;
    if !header.contains(&format!("({JDK} * 0x10000)")) {
        return Err(format!("JAVA_HOME is {}, which is not a JDK {JDK}", home.display()).into());
    }
    Ok((include, header))
}

fn bindgen(root: &Path, include: &Path) -> Result<String> {
    let platform = match env::consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let bindings = bindgen::builder()
        .header(root.join("headers/wrapper.h").to_string_lossy())
        .clang_arg(format!("-I{}", include.display()))
        .clang_arg(format!("-I{}", include.join(platform).display()))
        .allowlist_file(r".*jvmti(cmlr)?\.h")
        // What jni.h declares comes from jni-sys.
        .blocklist_file(r".*jni(_md)?\.h")
        .blocklist_item("__.*|va_list")
        // An agent defines these; nobody calls them.
        .blocklist_function("Agent_On.*")
        // Bit fields become plain words: see `capabilities`.
        .blocklist_type("jvmtiCapabilities")
        .parse_callbacks(Box::new(JniTypes))
        .default_enum_style(EnumVariation::NewType { is_bitfield: false, is_global: true })
        .constified_enum("_bindgen_ty_.*")
        .prepend_enum_name(false)
        .override_abi(Abi::System, ".*")
        .derive_default(true)
        .use_core()
        .generate_comments(false)
        .layout_tests(false)
        .disable_header_comment()
        .formatter(Formatter::None)
        .rust_target(RustTarget::stable(85, 0).map_err(|e| e.to_string())?)
        .rust_edition(RustEdition::Edition2024)
        .generate()?;
    Ok(bindings.to_string())
}

/// Tells bindgen what the types of jni-sys implement, so that structs can derive the same.
#[derive(Debug)]
struct JniTypes;

impl ParseCallbacks for JniTypes {
    fn blocklisted_type_implements_trait(
        &self,
        _name: &str,
        derive: DeriveTrait,
    ) -> Option<ImplementsTrait> {
        Some(match derive {
            // Some of them are pointers, which lack `Default` in Rust 1.85.
            DeriveTrait::Default => ImplementsTrait::Manually,
            _ => ImplementsTrait::Yes,
        })
    }
}

/// Removes what depends on the generating platform from bindgen's formatted output.
///
/// An enum is `unsigned` to GCC and `int` to MSVC. Every value fits both, so all become `jint`,
/// which is also what the functions that take flags expect.
fn portable(bindings: &str) -> String {
    let mut out = String::from("use crate::jvmtiCapabilities;\nuse jni_sys::*;\n\n");
    for line in bindings.lines() {
        if line.starts_with("pub type _bindgen_ty_") {
            continue;
        }
        let line = if let Some((name, rest)) = line.split_once(": _bindgen_ty_") {
            format!("{name}: jint{}", rest.trim_start_matches(char::is_numeric))
        } else if let Some((name, _)) = line.split_once("(pub ::core::ffi::c_") {
            format!("{name}(pub jint);")
        } else {
            line.to_owned()
        };
        out += &line;
        out.push('\n');
    }
    // `JNICALL` is empty on most platforms, so bindgen cannot see it. Compilers ignore it on a
    // variadic function.
    let mut functions = out.split("extern \"");
    let mut out = functions.next().unwrap_or_default().to_owned();
    for function in functions {
        let (_abi, rest) = function.split_once('"').unwrap_or_default();
        let (parameters, _) = rest.split_once(')').unwrap_or_default();
        let variadic = parameters.contains("...");
        let abi = if variadic { "C" } else { "system" };
        out += &format!("extern \"{abi}\"{rest}");
    }
    out
}

/// The names of the bit fields of `jvmtiCapabilities`, in order.
fn capabilities(header: &str) -> Result<Vec<&str>> {
    let fields = header
        .split_once("} jvmtiCapabilities;")
        .and_then(|(before, _)| before.rsplit_once('{'))
        .ok_or("jvmti.h does not define jvmtiCapabilities")?
        .1;
    let (mut names, mut bits) = (Vec::new(), 0);
    for field in fields.split_terminator(';').map(str::trim) {
        let Some((name, width)) = field.trim_start_matches("unsigned int").split_once(':') else {
            continue;
        };
        let (name, width) = (name.trim(), width.trim().parse::<usize>()?);
        if !name.is_empty() {
            if width != 1 || bits != names.len() {
                return Err(format!("capability {name} is not the next single bit").into());
            }
            names.push(name);
        }
        bits += width;
    }
    if bits != 128 {
        return Err(format!("jvmtiCapabilities has {bits} bits, not 128").into());
    }
    Ok(names)
}

/// Lists every type, field and constant by name, for the test that compares them with C.
fn inventory(declarations: &str, capabilities: &[&str]) -> Result<String> {
    fn name(text: &str) -> &str {
        text.split([' ', ':', '(']).next().unwrap_or_default()
    }
    let (mut records, mut enums, mut constants) = (String::new(), String::new(), String::new());
    let mut in_record = false;
    for line in declarations.lines() {
        match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["pub", "const", rest] => writeln!(constants, "        {}", name(rest))?,
            ["pub", "struct", rest] if rest.ends_with(';') => {
                writeln!(enums, "        {}", name(rest))?;
            }
            ["pub", kind @ ("struct" | "union"), rest] => {
                in_record = true;
                writeln!(records, "        {kind} {} {{", name(rest))?;
            }
            ["}"] if in_record => {
                in_record = false;
                writeln!(records, "        }}")?;
            }
            _ => {
                if let Some(field) = line.strip_prefix("    pub ") {
                    writeln!(records, "            {}", name(field))?;
                }
            }
        }
    }
    let capabilities = capabilities.join("\n        ");
    Ok(format!(
        "inventory! {{\n    records {{\n{records}    }}\n    enums {{\n{enums}    }}\n    \
         constants {{\n{constants}    }}\n    capabilities {{\n        {capabilities}\n    }}\n}}\n"
    ))
}
