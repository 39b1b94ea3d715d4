//! What can stand between Lamplight and a server: a proxy, and a front that speaks TLS.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use crate::support::Sandbox;

/// An HTTP and SOCKS5 proxy that leads to one server, whatever it is asked for.
pub struct Proxy {
    pub address: String,
    requests: Arc<Mutex<String>>,
}

impl Proxy {
    pub fn to(server: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let proxy = Self { address, requests: Arc::default() };
        let (server, requests) = (server.to_owned(), proxy.requests.clone());
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (server, requests) = (server.clone(), requests.clone());
                std::thread::spawn(move || relay(client, &server, &requests));
            }
        });
        proxy
    }

    /// The head of each connection's first request, since this was last called.
    pub fn take_requests(&self) -> String {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

fn relay(mut client: TcpStream, server: &str, requests: &Mutex<String>) -> io::Result<()> {
    let mut from_client = BufReader::new(client.try_clone()?);
    let mut server = TcpStream::connect(server)?;
    if from_client.fill_buf()?.first() == Some(&5) {
        let methods = read_bytes(&mut from_client, 2)?[1];
        read_bytes(&mut from_client, methods.into())?;
        client.write_all(&[5, 0])?;
        // A request for an IPv4 address and a port.
        read_bytes(&mut from_client, 10)?;
        requests.lock().unwrap().push_str("SOCKS5\n");
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    } else {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") && from_client.read_line(&mut head)? > 0 {}
        requests.lock().unwrap().push_str(&head);
        if head.starts_with("CONNECT ") {
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        } else {
            server.write_all(head.as_bytes())?;
        }
    }
    let mut to_server = server.try_clone()?;
    std::thread::spawn(move || {
        let _ = io::copy(&mut from_client, &mut to_server);
        to_server.shutdown(Shutdown::Write)
    });
    io::copy(&mut server, &mut client)?;
    client.shutdown(Shutdown::Write)
}

fn read_bytes(reader: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    reader.read_exact(&mut bytes).map(|()| bytes)
}

/// Ends TLS with the certificate `NAME.pem` and its key, and passes the bytes on to a server.
pub struct TlsFront {
    pub address: String,
    child: Child,
}

const TLS_FRONT: &str = "
import asyncio, ssl, sys
name, (host, port) = sys.argv[1], sys.argv[2].split(':')
async def copy(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
    writer.close()
async def relay(from_client, to_client):
    from_server, to_server = await asyncio.open_connection(host, port)
    await asyncio.gather(copy(from_client, to_server), copy(from_server, to_client))
async def main():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(name + '.pem', name + '.key')
    server = await asyncio.start_server(relay, '127.0.0.1', 0, ssl=context)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()
asyncio.run(main())";

impl TlsFront {
    pub fn to(server: &str, sandbox: &Sandbox, name: &str) -> Self {
        let mut python = sandbox.program("python3");
        python.args(["-c", TLS_FRONT, name, server]).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut front = Self { address: String::new(), child: python.spawn().unwrap() };
        let port = BufReader::new(front.child.stdout.take().unwrap()).lines().next();
        front.address = format!("127.0.0.1:{}", port.expect("python3 did not listen").unwrap());
        front
    }
}

impl Drop for TlsFront {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
