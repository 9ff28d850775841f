use super::*;

#[test]
fn a_star_stands_for_any_text() {
    fn fits_slowly(pattern: &[u8], text: &[u8]) -> bool {
        match pattern {
            [] => text.is_empty(),
            [b'*', rest @ ..] => (0..=text.len()).any(|at| fits_slowly(rest, &text[at..])),
            [first, rest @ ..] => text.first() == Some(first) && fits_slowly(rest, &text[1..]),
        }
    }
    let mut random = fastrand::Rng::with_seed(13);
    let mut word = |letters: &[char]| {
        String::from_iter((0..random.usize(..7)).map(|_| letters[random.usize(..letters.len())]))
    };
    for _ in 0..50_000 {
        let [pattern, other] = [(); 2].map(|()| Name::exact(&word(&['a', 'é', '*'])));
        let text = word(&['a', 'é']);
        let expected = fits_slowly(pattern.as_str().as_bytes(), text.as_bytes());
        assert_eq!(pattern.fits(&text), expected, "{pattern} on {text}");
        if other.fits(&text) {
            assert!(expected || !pattern.covers(&other), "{pattern} covers {other}");
            assert!(!expected || pattern.overlaps(&other), "{pattern} overlaps {other}");
        }
    }
}

#[test]
fn each_spelling_of_a_method_is_read() {
    for (text, shown) in [
        (" a/B$C+ :: <init>", "a.B$C+::<init>"),
        ("a.B.run", "a.B::run"),
        ("a/B.run", "a.B::run"),
        ("a.B#run", "a.B::run"),
        ("a.B.*", "a.B::*"),
        ("*Service+.find*", "*Service+::find*"),
        ("a.b.c(a.B)", "a.b::c(a.B)"),
        ("a.b.<init>", "a.b::<init>"),
        ("La/B;::new", "a.B::<init>"),
        ("a.B::run(..)", "a.B::run"),
        ("a.B::run( )", "a.B::run()"),
        (
            "a.B::run (final Map<K, List<?>> m,@A(\"x\") int a[], T... t)",
            "a.B::run(Map, int[], T[])",
        ),
        ("a.B::run(I[Ljava.lang.String;)V", "a.B::run(I[Ljava/lang/String;)V"),
        ("a.*::@a.T", "a.*::@a.T"),
        ("a.*::get*(int, ...)@T @U", "a.*::@T @U get*(int, ..)"),
        ("a.*::* ! *#get* !a.B.*", "a.*::*!*::get*!a.B::*"),
        ("-*::@T", "!*::@T"),
        ("a.B::box-impl", "a.B::box-impl"),
    ] {
        let pattern = Pattern::of_methods(text).unwrap();
        assert_eq!(pattern.to_string(), shown);
        assert_eq!(Pattern::of_methods(shown).unwrap(), pattern);
    }
}

#[test]
fn parameters_choose_their_overloads() {
    let descriptors = [
        "()V",
        "(I)V",
        "(I)J",
        "(ILjava/lang/String;)V",
        "([Ljava/lang/String;)V",
        "(Ljava/util/Map$Entry;)V",
        "(La/MyString;)V",
        "([I)V",
    ];
    for (parameters, expected) in [
        ("()", &[0][..]),
        ("(int)", &[1, 2]),
        ("(I)J", &[2]),
        ("(int, String)", &[3]),
        ("(int,java.lang.String)", &[3]),
        ("(ILjava/lang/String;)", &[3]),
        ("(int, lang.String)", &[]),
        ("(int, ..)", &[1, 2, 3]),
        ("(String)", &[]),
        ("(String...)", &[4]),
        ("(T[])", &[4]),
        ("(Entry)", &[5]),
        ("(Map.Entry<K, V> entry)", &[5]),
        ("(Map$Entry)", &[5]),
        ("(java.util.Map.Entry)", &[5]),
        ("(T)", &[5, 6]),
        ("([I)", &[7]),
        ("(*)", &[1, 2, 4, 5, 6, 7]),
    ] {
        let pattern = Pattern::of_methods(&format!("A::b{parameters}")).unwrap();
        let takes = |at: &usize| pattern.terms[0].takes_descriptor(descriptors[*at]);
        assert_eq!(Vec::from_iter((0..descriptors.len()).filter(takes)), expected, "{parameters}");
    }
}

#[test]
fn a_nested_class_and_its_constructor_may_be_written_as_in_source() {
    let pattern = Pattern::of_methods("a.Cart.Item#Item").unwrap();
    assert!(pattern.matches(|it| it.takes_class("a.Cart$Item", &[]) && it.takes_name("<init>")));
    let pattern = Pattern::of_classes("org.omg.CORBA.Any").unwrap();
    assert!(pattern.matches(|it| it.takes_class("org.omg.CORBA.Any", &[])));
}

#[track_caller]
fn assert_advice(parse: fn(&str) -> Result<Pattern>, cases: &[(&str, &str)]) {
    for (text, advice) in cases {
        let error = parse(text).expect_err(text).to_string();
        assert!(error.contains(advice), "{text}: {error}");
    }
}

#[test]
fn a_mistaken_method_gets_advice() {
    let cases = [
        ("", "expected CLASS::METHOD"),
        ("a.B", "a.B::* is all of its methods"),
        ("a.*", "a.*::* is all of its methods"),
        ("a.B.java", "a.B::* is all of its methods"),
        ("a.*.*", "did you mean a.*::*?"),
        ("a.*.*(..)", "did you mean a.*::*(..)?"),
        ("`a.B::run`", "stray ```"),
        ("a.B::run\u{200b}", "\"run\\u{200b}\" has an invisible"),
        ("a.B->c::run", "stray `>`"),
        ("\"a.B::run\"", "stray quote"),
        ("a.b.run", "did you mean a.b::run?"),
        ("a.B:run", "did you mean a.B::run?"),
        ("a.B:42", "expected CLASS::METHOD"),
        ("run", "*::run is that method in any class"),
        ("a.B(int)", "a.B::new(int) is a constructor"),
        ("a.B::", "* stands for any"),
        ("+::run", "* stands for any"),
        ("a+.B::run", "a + after the class"),
        ("a.B::c::run", "stray `:`"),
        ("a.B::get.*", "stray `.`"),
        ("a.B::(get|set)", "stray `|`"),
        ("a.B::(int)", "write a method's name"),
        ("void a.B::run", "has a space"),
        ("a.B::r un", "has a space"),
        ("a..B::run", "lacks a name beside a dot"),
        ("java.base/java.lang.Thread.run", "leave out the module"),
        ("a.B<T>::run", "write a.B alone"),
        ("a.B[]::clone", "is an array"),
        ("[I::clone", "is an array"),
        ("int::run", "primitive"),
        ("a.B::<new>", "only <init> and <clinit>"),
        ("a.B::<clinit>(int)", "has no parameters"),
        ("a.B::new()I", "ends in V"),
        ("a.B::run(void)", "() stands for no parameters"),
        ("a.B::run(int", "closing )"),
        ("a.B::run(int,)", "is not a parameter"),
        ("a.B::run(int String)", "is not a parameter"),
        ("a.B.run(B.java:12)", "is not a parameter"),
        ("a.B.run(Native Method)", "is not a parameter"),
        ("a.B::run(List<T)", "not in pairs"),
        ("a.B::run(.., int)", "must come last"),
        ("a.B::run(IJ)", "write (int, long)"),
        ("a.B::run(int)V", "not a method descriptor"),
        ("a.B::run() throws E", "leave out the \"throws E\""),
        ("@T", "as in com.shop.*::@T"),
        ("a.*@T", "did you mean a.*::@T?"),
        ("*::@T", "needs a narrower class"),
        ("java.lang.Object+::@T", "needs a narrower class"),
        ("@T a.*::*", "can choose only methods"),
        ("a.*::@", "after the @"),
        ("a.*::@T(\"x\")", "by its type alone"),
        ("a.*::@Override", "not kept at run time"),
        ("a.*::*!", "expected CLASS::METHOD"),
        ("a.*::*!get*", "*::get* is that method"),
        ("a.B::get*!a.*::*", "!a.*::* leaves out all of a.B::get*"),
        ("a.B+::run(int)!*::*(*)", "leaves out all"),
        ("a.*::@a.T!*::@T", "leaves out all"),
        ("a.*::*!b.*::*", "!b.*::* can leave out nothing of a.*::*"),
        ("a.*::get*!*::set*", "can leave out nothing"),
        ("a.B::run(int)!*::*()", "can leave out nothing"),
    ];
    assert_advice(Pattern::of_methods, &cases);
    for text in ["a.B+::*!a.B::*", "a.*::*!b.C+::*", "a.B::c!*::c()", "a.*::*!*::@T"] {
        Pattern::of_methods(text).unwrap();
    }
}

#[test]
fn advice_offers_no_pattern_that_is_refused_in_its_turn() {
    for text in ["a.B run", "a.B->run", "a.B[run]", "a/B.run:(I)V", "a..*.*(..)", "get|set"] {
        let error = Pattern::of_methods(text).unwrap_err().to_string();
        assert!(error.ends_with("such as com.shop.Cart::add"), "{text}: {error}");
    }
}

#[test]
fn a_mistaken_class_or_frame_gets_advice() {
    let classes = [
        ("+", "expected a class"),
        ("a.B::run", "not a method; did you mean a.B?"),
        ("a.B#run", "not a method"),
        ("a.B.run()", "stray `(`"),
        ("a/B.class", "as in a/B"),
        ("int", "primitive"),
        ("void[]", "void"),
        ("[Q", "stray `[`"),
        ("!a.B", "only leaves out"),
        ("a.B!*", "leaves out all"),
        ("a.B!a.C", "can leave out nothing"),
    ];
    assert_advice(Pattern::of_classes, &classes);
    let frames = [
        ("a.B+", "leave out the +"),
        ("a.B+::run", "leave out the +"),
        ("a.B::run(int)", "no parameters or annotations"),
        ("a.*::@T", "no parameters or annotations"),
        ("a.B.run:12", "write a.B.run"),
        ("a..*", "beside a dot"),
        ("a.B::run!a.*", "leaves out all"),
        ("a.*!", "expected a frame"),
    ];
    assert_advice(Pattern::of_frames, &frames);
}

#[test]
fn frames_are_chosen_as_java_or_by_their_text() {
    let methods = ["a.B.run", "a.B.get", "a.B$C.<init>"];
    let others = [
        "a.b.C",
        "byte[]",
        "[pool-1 (a.b)]",
        "[label=/a!b]",
        "B::run",
        "std::less<int>::operator()",
        "Oop::operator!=",
        "libstdc++.so.6",
    ];
    let frames = methods.map(|it| (it, true)).into_iter().chain(others.map(|it| (it, false)));
    let chosen = |text: &str| {
        let pattern: FramePattern = text.parse().unwrap();
        Vec::from_iter(frames.clone().filter(|it| pattern.matches(it.0, it.1)).map(|it| it.0))
    };
    for (name, _) in frames.clone() {
        assert_eq!(chosen(name), [name]);
    }
    for (text, expected) in [
        ("a.B::run", &["a.B.run"][..]),
        ("a/B#run", &["a.B.run"]),
        ("a.B.*", &methods[..2]),
        ("a.B.C::new", &["a.B$C.<init>"]),
        ("a.*::*", &methods),
        ("*B::run", &["a.B.run", "B::run"]),
        ("a/b/C", &["a.b.C"]),
        ("*a/b*", &["a.b.C"]),
        ("[B", &["byte[]"]),
        ("a.B", &[]),
        ("a.B*!*::get!*.<init>", &["a.B.run"]),
        ("[*]![pool-*]", &["[label=/a!b]"]),
        ("*::operator()", &["std::less<int>::operator()"]),
    ] {
        assert_eq!(chosen(text), expected, "{text}");
    }
}

#[test]
fn a_list_gives_its_exclusions_to_each_other_item() {
    let combine = |texts: &[&str]| {
        let list = Vec::from_iter(texts.iter().map(|it| it.parse::<FramePattern>().unwrap()));
        match FramePattern::combine(&list) {
            Ok(all) => Vec::from_iter(all.iter().map(ToString::to_string)).join(" "),
            Err(error) => error.to_string(),
        }
    };
    assert_eq!(combine(&["-*x", "a*!*y", "b*"]), "a*!*y!*x b*!*x");
    assert_eq!(combine(&[]), "");
    assert!(combine(&["!a", "!b"]).contains("!a only leaves out"));
    assert!(combine(&["a", "bc", "!b*"]).contains("!b* leaves out all of bc"));
}

#[test]
fn any_text_is_refused_or_reads_back_as_it_displays() {
    let pieces = "a B . :: :: * + ! - ( ) ( ) , @ # / [ [] < > ; : $ .. int I V é new L";
    let pieces = Vec::from_iter(pieces.split(' ').chain([" ", "a.B::c", "a.B::c("]));
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..30_000 {
        let text = (0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]);
        let text = String::from_iter(text);
        drop((Pattern::of_classes(&text), Pattern::of_frames(&text)));
        if let Ok(shown) = Pattern::of_methods(&text).map(|it| it.to_string()) {
            assert_eq!(Pattern::of_methods(&shown).expect(&text).to_string(), shown, "{text}");
            accepted += 1;
        }
    }
    assert!(accepted > 200, "{accepted}");
}
