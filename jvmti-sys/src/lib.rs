//! Raw declarations of JVMTI.
