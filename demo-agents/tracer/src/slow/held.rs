//! A running call's receiver and arguments, in a form that another thread can read.

use jvmti::java::Weak;
use jvmti::prelude::*;
use jvmti::probe::Call;

use crate::record::Values;

/// The probe keeps the objects alive until the exit. So weak references do, and a lost exit leaks none.
pub(crate) struct Held {
    this: Option<Weak>,
    arguments: Vec<Argument>,
}

enum Argument {
    Object(Weak),
    /// Bits, and what makes them a value again.
    Plain(u64, fn(u64) -> Value<'static>),
}

impl Held {
    pub(crate) fn new(call: &Call<'_>) -> Result<Self> {
        let this = call.this().map(|it| Weak::new(&it)).transpose()?;
        let arguments = call.arguments()?.into_iter().map(Argument::new);
        Ok(Self { this, arguments: arguments.collect::<Result<_>>()? })
    }

    /// `None` if an object has been collected, because the call has just ended.
    pub(crate) fn get<'a>(&self, vm: &'a Live) -> Option<Values<'a>> {
        let this = match &self.this {
            Some(this) => Some(this.get(vm).ok()??),
            None => None,
        };
        let arguments = self.arguments.iter().map(|it| match it {
            Argument::Object(object) => object.get(vm).ok()?.map(Value::Object),
            Argument::Plain(bits, value) => Some(value(*bits)),
        });
        Some((this, arguments.collect::<Option<_>>()?))
    }
}

impl Argument {
    fn new(value: Value<'_>) -> Result<Self> {
        Ok(match value {
            Value::Object(it) => Self::Object(Weak::new(&it)?),
            Value::Boolean(it) => Self::Plain(it.into(), |bits| Value::Boolean(bits != 0)),
            Value::Byte(it) => Self::Plain(it as u64, |bits| Value::Byte(bits as i8)),
            Value::Char(it) => Self::Plain(it.into(), |bits| Value::Char(bits as u16)),
            Value::Short(it) => Self::Plain(it as u64, |bits| Value::Short(bits as i16)),
            Value::Int(it) => Self::Plain(it as u64, |bits| Value::Int(bits as i32)),
            Value::Long(it) => Self::Plain(it as u64, |bits| Value::Long(bits as i64)),
            Value::Float(it) => {
                Self::Plain(it.to_bits().into(), |bits| Value::Float(f32::from_bits(bits as u32)))
            }
            Value::Double(it) => {
                Self::Plain(it.to_bits(), |bits| Value::Double(f64::from_bits(bits)))
            }
            _ => Self::Plain(0, |_| Value::Null),
        })
    }
}
