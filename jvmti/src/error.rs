//! The one error type.

use std::{error, fmt, io};

/// The result of anything that can fail. A handler returns plain `Result`.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// A failure, with a message that names what failed, why, and the remedy if there is one.
pub struct Error(Box<(ErrorKind, String)>);

/// The broad cause of an [`Error`], for code that handles one cause and passes on the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// This JVM lacks the feature: it is too old, or of another make.
    Unsupported,
    /// The thing that was asked for does not exist.
    NotFound,
    /// An argument or an option is not valid.
    InvalidInput,
    /// Reading or writing failed.
    Io,
    /// The options asked for `help`. The message is the help text.
    Help,
    /// Anything else, including the errors that an agent makes itself.
    Other,
}

impl Error {
    /// Makes an error of kind [`ErrorKind::Other`] from a message or from another error.
    pub fn other(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Other, message)
    }

    /// Makes an error of the given kind.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new((kind, message.to_string())))
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io, error)
    }
}
