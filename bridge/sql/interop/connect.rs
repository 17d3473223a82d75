//! Serves the session over Spark Connect.

use std::fmt;

use crate::{
    error::{Error, Result},
    jvm::Handle,
    sql::Spark,
};

const MIN_TOKEN_LENGTH: usize = 16;

/// Choices for [`Spark::serve_connect`]. By default the port is any free one, and the token is new and random.
#[derive(Clone, Default)]
#[must_use]
pub struct ConnectOptions {
    port: u16,
    token: Option<String>,
}

impl ConnectOptions {
    /// Listens on this port. It is an error if the port is taken.
    pub fn port(self, port: u16) -> Self {
        ConnectOptions { port, ..self }
    }

    /// Asks clients for this token: at least 16 letters, digits, dashes and underscores.
    pub fn token(self, token: &str) -> Self {
        ConnectOptions { token: Some(token.to_owned()), ..self }
    }
}

/// A Spark Connect server on the loopback address. Dropping it stops it.
#[must_use = "dropping the server stops it"]
pub struct ConnectServer {
    server: Handle,
    port: u16,
    token: String,
    /// Clients get its functions.
    _session: Spark,
}

impl Spark {
    /// Lets Spark Connect clients on this machine, such as PySpark and sparklyr, query this context. Needs Spark 4.
    ///
    /// Each client has a session of its own, which sees tables, global temporary views and this session's
    /// registered functions. Whoever has the token can run any code as this process's user.
    pub fn serve_connect(&self, options: ConnectOptions) -> Result<ConnectServer> {
        let is_sound = |token: &String| {
            token.len() >= MIN_TOKEN_LENGTH
                && token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        if !options.token.as_ref().is_none_or(is_sound) {
            return Err(Error::InvalidArgument(format!(
                "a token must be at least {MIN_TOKEN_LENGTH} letters, digits, dashes and underscores"
            )));
        }
        let server: Handle = self
            .call_in("ConnectServer", "start", [i64::from(options.port).into(), options.token.into()])?
            .try_into()?;
        let (port, token) =
            (i64::try_from(server.call("port", [])?)? as u16, server.call("token", [])?.try_into()?);
        Ok(ConnectServer { server, port, token, _session: self.clone() })
    }
}

impl ConnectServer {
    /// What clients connect to, as in PySpark's `SparkSession.builder.remote(url)`. It holds the token.
    pub fn url(&self) -> String {
        format!("sc://localhost:{}/;token={}", self.port, self.token)
    }

    /// The port that it listens on.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The token that clients must give.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// Stops it, and waits until the port is closed.
    pub fn stop(self) -> Result<()> {
        self.server.call("close", []).map(drop)
    }
}

// Neither shows the token.
impl fmt::Debug for ConnectOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConnectOptions").field("port", &self.port).finish_non_exhaustive()
    }
}

impl fmt::Debug for ConnectServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConnectServer").field("port", &self.port).finish_non_exhaustive()
    }
}
