//! Results that are right without any option.
