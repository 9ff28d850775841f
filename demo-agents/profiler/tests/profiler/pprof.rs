//! What `go tool pprof` makes of a profile.
