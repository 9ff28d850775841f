//! Option strings as people type them.

use std::fmt::Debug;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use jvmti::options::{OptionValue, Size};
use jvmti::output::{Format, Output};
use jvmti::{ErrorKind, Options};

#[derive(OptionValue, Debug, Default, PartialEq)]
enum Event {
    #[default]
    Alloc,
    WallClock,
    #[option(rename = "lock")]
    Monitor,
}

/// Profiles a program.
#[derive(Options, Debug, PartialEq)]
struct Settings {
    /// What to sample.
    event: Event,
    /// Bytes between samples. A smaller interval gives a finer profile,
    /// and slows the program more.
    #[option(default = "512k")]
    interval: Size,
    #[option(default = "64")]
    max_depth: u16,
    /// Packages to keep.
    include: Vec<String>,
    log: Option<PathBuf>,
    /// Say more.
    verbose: bool,
    counters: Option<bool>,
    r#type: Option<String>,
    #[option(rename = "for")]
    length: Option<Duration>,
}

#[derive(Options, Debug)]
struct Empty {}

#[derive(Options, Debug)]
struct Required {
    /// The class to find.
    find: String,
    file: Output,
    format: Format,
}

fn parse(text: &str) -> Settings {
    Settings::parse(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[track_caller]
fn assert_refused<T: Options + Debug>(text: &str, expected: &str) {
    let error = T::parse(text).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    assert!(error.to_string().contains(expected), "{error}");
    assert!(error.to_string().len() < 700, "{error}");
}

#[test]
fn absent_keys_take_their_defaults() {
    let expected = Settings {
        event: Event::Alloc,
        interval: Size::parse("524288").unwrap(),
        max_depth: 64,
        include: vec![],
        log: None,
        verbose: false,
        counters: None,
        r#type: None,
        length: None,
    };
    for text in ["", " ", ",", "\"\""] {
        assert_eq!(parse(text), expected);
    }
    let required = Required::parse("find=A").unwrap();
    assert_eq!(
        (required.find.as_str(), required.file.path(), required.format),
        ("A", None, Format::Text)
    );
}

#[test]
fn untidy_strings_give_the_clean_result() {
    let clean = parse("event=wall-clock,max-depth=8,verbose");
    assert_eq!((&clean.event, clean.max_depth, clean.verbose), (&Event::WallClock, 8, true));
    for text in [
        " event = wall-clock , max-depth = 8 , verbose , ",
        "EVENT=WALL_CLOCK,Max_Depth=8,,VERBOSE=Yes\r\n",
        "\u{feff}event=wallclock,\u{a0}maxDepth=8,\n\t--verbose",
        "event='wall-clock',max-depth=\" 8 \",verbose=on",
        "\"event=wall-clock,max-depth=8,verbose\"",
        "'\"event=wall-clock,max-depth=8,verbose\"'",
        "\"verbose,max-depth=8,event=\"wall-clock\"\"",
    ] {
        assert_eq!(parse(text), clean, "{text}");
    }
}

#[test]
fn paths_arrive_unchanged() {
    for path in [r"C:\Program Files\new\", r"\\host\a=b.txt", "/tmp/отчёт 報告 🎉", "it's"]
    {
        for text in [format!("log={path},verbose"), format!("log=\"{path}\"")] {
            assert_eq!(parse(&text).log.unwrap().to_str(), Some(path));
        }
    }
    assert_eq!(parse(r#"type=" a,""b"" ""#).r#type.unwrap(), r#" a,"b" "#);
    assert_eq!(parse("type=''").r#type.unwrap(), "");
}

#[test]
fn lists_switches_and_renamed_keys() {
    let settings = parse("include=a,counters=no,include='b, c,',for=2s,event=lock");
    assert_eq!(settings.include, ["a", "b", "c"]);
    assert_eq!(settings.counters, Some(false));
    assert_eq!(settings.length, Some(Duration::from_secs(2)));
    assert_eq!(settings.event, Event::Monitor);
    assert_eq!(parse("counters").counters, Some(true));
}

#[test]
fn errors_name_the_cause() {
    for (text, expected) in [
        ("intreval=1k", "unknown option `intreval`; did you mean `interval`?"),
        ("depth=3", "did you mean `max-depth`?"),
        ("hlep", "did you mean `help`?"),
        ("zebra", "the options are event, interval, max-depth,"),
        ("include=java,sun", "if it belongs to `include`, put that value in quotes"),
        ("verbose counters", "with commas between them"),
        ("event:lock", "`key=value`"),
        (
            "event=aloc",
            "bad value `aloc` for option `event`: expected one of alloc, wall-clock, lock; did you mean `alloc`?",
        ),
        ("verbose=maybe", "expected yes or no"),
        ("max-depth=65536", "out of range: expected 0 to 65535"),
        ("max-depth=-1", "out of range"),
        ("max-depth=1,MAX_DEPTH=2", "option `max-depth` is given more than once"),
        ("interval=16777216T", "too large"),
        ("log=", "option `log` needs a value, as in `log=PATH`"),
        ("log", "JVMTI.agent_load LIBRARY '\"log=PATH\"'"),
        ("log=\"a,verbose", "never closed"),
        ("log=\"a\"b", "has `b` after its closing quote"),
        ("\"verbose", "do not end with it"),
        ("=3", "has no key"),
        ("a\nb\0", r"unknown option `a\nb\u0000`"),
    ] {
        assert_refused::<Settings>(text, expected);
    }
    assert_refused::<Required>("", "option `find` is required: add `find=TEXT`");
    assert_refused::<Required>("find=A,format=jsno", "did you mean `json`?");
    assert_refused::<Empty>("verbose", "this agent takes no options");
    assert_refused::<()>("verbose", "this agent takes no options");
}

#[test]
fn a_bad_default_is_blamed_on_the_default() {
    #[derive(Options, Debug)]
    struct Faulty {
        #[option(default = "lots")]
        limit: u32,
    }
    assert_refused::<Faulty>("", "bad default `lots` for option `limit`");
    assert_eq!(Faulty::parse("limit=3").unwrap().limit, 3);
}

#[test]
fn huge_input_gets_a_short_message() {
    let longest = format!("type={}", "x".repeat(64 * 1024 - 5));
    assert_eq!(parse(&longest).r#type.unwrap().len(), 64 * 1024 - 5);
    assert_refused::<Settings>(
        &format!("{longest}x"),
        "65537 bytes long, over the limit of 64 KiB",
    );
    let long = "é".repeat(30_000);
    assert_refused::<Settings>(&long, "unknown option");
    assert_refused::<Settings>(&format!("event={long}"), "expected one of");
    assert_refused::<Settings>(&format!("{long}='"), "never closed");
    assert_refused::<Required>(&format!("find=A,file={}", "x".repeat(60_000)), "cannot write to");
}

#[test]
fn help_lists_keys_forms_and_defaults() {
    let expected = "\
Profiles a program.

Options, separated by commas:
  event=alloc|wall-clock|lock
                     What to sample. (default: alloc)
  interval=SIZE      Bytes between samples. A smaller interval gives a finer
                     profile, and slows the program more. (default: 512k)
  max-depth=N        (default: 64)
  include=TEXT       Packages to keep. (repeatable)
  log=PATH
  verbose[=yes|no]   Say more. (default: no)
  counters[=yes|no]
  type=TEXT
  for=DURATION
  help               Print this text.";
    for text in ["help", "zebra, HELP ,event=bad", "--help"] {
        let error = Settings::parse(text).unwrap_err();
        assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Help, expected));
    }
    assert!(
        Required::parse("help").unwrap_err().to_string().contains("The class to find. (required)")
    );
    assert_eq!(<()>::parse("help").unwrap_err().kind(), ErrorKind::Help);
    assert_eq!(parse("type=help").r#type.unwrap(), "help");
}

#[test]
fn sizes() {
    for (text, bytes) in [
        ("0", 0),
        ("1_000", 1000),
        ("512k", 524_288),
        ("1M", 1_048_576),
        ("1 mb", 1_048_576),
        ("1.5GiB", 1_610_612_736),
        (".5k", 512),
        ("18446744073709551615", u64::MAX),
    ] {
        assert_eq!(Size::parse(text).unwrap().bytes(), bytes, "{text}");
    }
    for text in
        ["", "k", "-1", "1.000", "1,5k", "1 000", "10ms", "1k2", "0.0001k", "18446744073709551616"]
    {
        assert!(Size::parse(text).is_err(), "{text}");
    }
}

#[test]
fn durations() {
    for (text, nanos) in [
        ("0", 0),
        ("7ns", 7),
        ("5µs", 5_000),
        ("10MS", 10_000_000),
        ("0.3 s", 300_000_000),
        ("2 minutes", 120_000_000_000),
        ("1h 30m", 5_400_000_000_000),
    ] {
        assert_eq!(Duration::parse(text).unwrap().as_nanos(), nanos, "{text}");
    }
    for text in ["", "10", "1m30", "-1s", "512k", "0.1ns", "999999d", "200000d 200000d"] {
        assert!(Duration::parse(text).is_err(), "{text}");
    }
}

#[test]
fn numbers() {
    assert_eq!(u64::parse("0xFFFFffffFFFFffff").unwrap(), u64::MAX);
    assert_eq!(i64::parse("-9_223_372_036_854_775_808").unwrap(), i64::MIN);
    assert_eq!(u8::parse("010").unwrap(), 10);
    assert_eq!(f64::parse("2.5e-1").unwrap(), 0.25);
    assert!(u64::parse(&"9".repeat(50)).unwrap_err().to_string().contains("out of range"));
    assert!(i32::parse("0x-1").is_err());
    assert!(NonZero::<u32>::parse("0").is_err());
    assert!(f64::parse("NaN").is_err());
}

fn random_text(random: &mut fastrand::Rng, pieces: &[&str]) -> String {
    (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

#[test]
fn any_text_survives_quoting() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5_000 {
        let value =
            random_text(&mut random, &[",", "=", "\"", "'", "\\", " ", "\n", "help", "語", "🎉"]);
        let quote = if random.bool() { "\"" } else { "'" };
        let quoted = value.replace(quote, &quote.repeat(2));
        let settings = parse(&format!("max-depth=1, type = {quote}{quoted}{quote} ,verbose"));
        assert_eq!((settings.r#type, settings.max_depth, settings.verbose), (Some(value), 1, true));
    }
}

#[test]
fn any_string_gives_options_or_a_one_line_error() {
    let pieces = [
        "interval=",
        "for=",
        "event=",
        "include=",
        "max-depth=",
        "verbose",
        ",",
        ",",
        "=",
        "\"",
        "'",
        " ",
        "\n",
        "1",
        "99999999999",
        ".",
        "k",
        "s",
        "0x",
        "-",
        "_",
        "İ",
        "🎉",
    ];
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..10_000 {
        if let Err(error) = Settings::parse(&random_text(&mut random, &pieces)) {
            assert_eq!(error.kind(), ErrorKind::InvalidInput);
            assert_eq!(error.to_string().lines().count(), 1, "{error}");
        }
    }
}

#[test]
fn scaling_by_a_unit_is_exact() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..5_000 {
        let nanos = random.u64(..) >> random.u32(..64);
        let seconds = format!("{}.{:09}s", nanos / 1_000_000_000, nanos % 1_000_000_000);
        assert_eq!(Duration::parse(&seconds).unwrap(), Duration::from_nanos(nanos));
        let size = Size::parse(&format!("{nanos}M")).ok().map(Size::bytes);
        assert_eq!(size, nanos.checked_mul(1 << 20));
    }
}

#[test]
fn a_required_key_has_no_default_and_an_alias_is_not_advertised() {
    #[derive(OptionValue, Debug, Default, PartialEq)]
    enum Form {
        #[default]
        #[option(alias = "text", alias = "folded")]
        Collapsed,
        #[option(alias = "htm")]
        Html,
    }
    #[derive(Options, Debug)]
    struct Strict {
        #[option(required)]
        form: Form,
    }
    assert_eq!(Strict::parse("form=Folded").unwrap().form, Form::Collapsed);
    assert_eq!(Strict::parse("form=htm").unwrap().form, Form::Html);
    assert_refused::<Strict>("", "option `form` is required: add `form=collapsed|html`");
    assert_refused::<Strict>("form=x", "expected one of collapsed, html");
}

#[test]
fn a_value_without_its_key_is_pointed_to_it() {
    assert_refused::<Settings>("verbose,lock", "did you mean `event=lock`?");
}
