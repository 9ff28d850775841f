//! Tells a call that only passes its work on from one that does something else.

/// A recursion can have thousands. The record's stack goes on where its list ends.
pub(crate) const MOST_WRAPPERS: usize = 8;
/// What passing a call on may take, however low the threshold is.
const LEAST_OWN_NANOS: u64 = 100_000;

/// Whether a call is a wrapper of a slow one inside it: its name is alike, and it is not slow by
/// itself. Each is a method's name with the call's nanoseconds.
pub(crate) fn wraps(outer: (&str, u64), inner: (&str, u64), threshold: u64) -> bool {
    let own = outer.1.saturating_sub(inner.1);
    are_alike(outer.0, inner.0) && own < threshold.max(inner.1 / 10).max(LEAST_OWN_NANOS)
}

/// A driver's `executeQuery` passes on to an `executeInternal`. But `get` or `do` says too little,
/// and a constructor that runs inside another is that of another object.
fn are_alike(outer: &str, inner: &str) -> bool {
    let [verb, other] = [outer, inner].map(|name| name.split(char::is_uppercase).next());
    !outer.starts_with('<') && (outer == inner || verb == other && verb.map(str::len) > Some(3))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapper_has_a_like_name_and_little_time_of_its_own() {
        for (outer, millis, inner, is_wrapper) in [
            ("get", 505, "get", true),
            ("executeQuery", 540, "executeInternal", true),
            ("execute", 560, "execute", false),
            ("handle", 500, "query", false),
            ("getUser", 500, "getConnection", false),
            ("<init>", 500, "<init>", false),
        ] {
            let found = wraps((outer, millis * 1_000_000), (inner, 500_000_000), 10_000_000);
            assert_eq!(found, is_wrapper, "{outer} around {inner}");
        }
    }
}
