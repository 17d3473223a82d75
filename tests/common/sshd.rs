//! An edge node: OpenSSH's server on loopback, with keys of its own, behind a relay that can be cut.

use std::{
    env,
    fs::{self, File},
    io::{self, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    os::{fd::OwnedFd, unix::net::UnixStream},
    path::Path,
    process::Command,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
};

const SERVER: &str = "/usr/sbin/sshd";

#[derive(Default)]
pub struct Network {
    open: Mutex<Vec<TcpStream>>,
    /// How many more connections to turn away.
    pub refusals: AtomicUsize,
    /// Cuts the connection once `uploaded` passes this, unless it is zero.
    pub cut_at: AtomicUsize,
    pub connections: AtomicUsize,
    pub uploaded: AtomicUsize,
}

impl Network {
    pub fn cut(&self) {
        self.open.lock().unwrap().drain(..).for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
    }

    /// In inetd's mode sshd serves one connection and ends with it, so no server outlives the test.
    fn serve(self: Arc<Self>, mut client: TcpStream, folder: &Path) {
        self.connections.fetch_add(1, SeqCst);
        self.open.lock().unwrap().push(client.try_clone().unwrap());
        let (mut near, far) = UnixStream::pair().unwrap();
        let mut sshd = Command::new(SERVER);
        sshd.args(["-i", "-e", "-f"]).arg(folder.join("sshd_config"));
        sshd.stdin(OwnedFd::from(far.try_clone().unwrap())).stdout(OwnedFd::from(far));
        let mut server = sshd.stderr(File::create(folder.join("sshd.log")).unwrap()).spawn().unwrap();
        drop(sshd);
        let (mut replies, mut back) = (near.try_clone().unwrap(), client.try_clone().unwrap());
        client.set_nodelay(true).unwrap();
        thread::spawn(move || {
            let _ = io::copy(&mut replies, &mut back);
            back.shutdown(Shutdown::Both)
        });
        let mut bytes = vec![0; 1 << 16];
        while let Ok(count @ 1..) = client.read(&mut bytes) {
            let uploaded = self.uploaded.fetch_add(count, SeqCst);
            if (1..uploaded).contains(&self.cut_at.load(SeqCst)) {
                self.cut_at.store(0, SeqCst);
                break;
            }
            let _ = near.write_all(&bytes[..count]);
        }
        let _ = (near.shutdown(Shutdown::Both), client.shutdown(Shutdown::Both));
        server.wait().unwrap();
    }
}

/// Writes `ssh_config` in the folder. In it, the host `node` has the folder's `home` as its home.
pub fn start(folder: &Path) -> Arc<Network> {
    let write = |name: &str, text: &str| fs::write(folder.join(name), text).unwrap();
    assert!(Path::new(SERVER).exists(), "these tests need {SERVER}, from the package openssh-server");
    // Only root's sshd needs it, and only root can make it.
    let _ = fs::create_dir("/run/sshd");
    for key in ["host_key", "client_key"] {
        let mut keygen = Command::new("ssh-keygen");
        assert!(
            keygen
                .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                .arg(folder.join(key))
                .status()
                .unwrap()
                .success()
        );
    }
    fs::create_dir(folder.join("home")).unwrap();
    write("home/.bashrc", "printf 'Welcome to the node'\n");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, folder) = (listener.local_addr().unwrap().port(), folder.join(""));
    let root = folder.display();
    write(
        "known_hosts",
        &format!("[127.0.0.1]:{port} {}", fs::read_to_string(folder.join("host_key.pub")).unwrap()),
    );
    write(
        "sshd_config",
        &format!(
            "HostKey \"{root}host_key\"\nAuthorizedKeysFile \"{root}client_key.pub\"\nStrictModes no\nUsePAM no\n\
             AuthenticationMethods publickey\nDisableForwarding yes\nPermitUserRC no\nSetEnv \"HOME={root}home\"\n"
        ),
    );
    write(
        "ssh_config",
        &format!(
            "HostName 127.0.0.1\nPort {port}\nIdentityFile \"{root}client_key\"\nIdentitiesOnly yes\nIdentityAgent none\n\
             UserKnownHostsFile \"{root}known_hosts\"\nGlobalKnownHostsFile /dev/null\nStrictHostKeyChecking yes\n\
             BatchMode yes\nKexAlgorithms curve25519-sha256\n"
        ),
    );
    let network = Arc::new(Network::default());
    let shared = network.clone();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            if shared.refusals.try_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_err() {
                let (network, folder) = (shared.clone(), folder.clone());
                thread::spawn(move || network.serve(client, &folder));
            }
        }
    });
    network
}

/// A profile that gives the node this process's Spark, Java, Hadoop and cache.
pub fn profile() -> String {
    let is_passed = |name: &str| {
        name.starts_with("SPARK") || ["PATH", "JAVA_HOME", "PYENV_ROOT", "HADOOP_CONF_DIR"].contains(&name)
    };
    let cache = ("XDG_CACHE_HOME".to_owned(), dirs::cache_dir().unwrap().display().to_string());
    let variables = env::vars().filter(|(name, _)| is_passed(name)).chain([cache]);
    variables.map(|(name, value)| format!("export {name}='{value}'\n")).collect()
}
