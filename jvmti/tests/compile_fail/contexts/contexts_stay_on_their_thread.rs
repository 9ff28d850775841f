//! The compiler's own message for a type that is not `Send` lists its private fields. So each line
//! here is ambiguous, and adds an error, only if its type is `Send`; `Global` shows that it would.

use jvmti::prelude::*;
use jvmti::sync::RawMonitorGuard;

trait StaysOnItsThread<Reason> {
    fn check() {}
}

impl<T> StaysOnItsThread<()> for T {}
impl<T: Send> StaysOnItsThread<u8> for T {}

fn contexts_and_handles() {
    <&Pause>::check();
    <&Env>::check();
    <&Live>::check();
    <&Load>::check();
    <&mut Load>::check();
    <Object>::check();
    <&Object>::check();
    <Method>::check();
    <Field>::check();
    <RawMonitorGuard<u8>>::check();
    <jvmti::thread::StorageRef<u8>>::check();
}

fn control() {
    <Global>::check();
}

fn main() {}
