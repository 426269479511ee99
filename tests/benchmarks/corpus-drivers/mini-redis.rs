//! Runs the server on a loopback port of its own, with four clients that set and get keys.

use std::net::SocketAddr;

async fn converse(server: SocketAddr, client: usize) -> usize {
    let mut connection = mini_redis::client::connect(server).await.unwrap();
    let mut length = 0;
    for round in 0..2500 {
        let key = format!("key {} of {}", round % 100, client);
        connection
            .set(&key, "value ".repeat(round % 50).into())
            .await
            .unwrap();
        length += connection.get(&key).await.unwrap().unwrap().len();
    }
    length
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    if std::env::args().any(|argument| argument == "--help") {
        return;
    }
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let server = listener.local_addr().unwrap();
    tokio::spawn(mini_redis::server::run(
        listener,
        std::future::pending::<()>(),
    ));
    let clients: Vec<_> = (0..4)
        .map(|client| tokio::spawn(converse(server, client)))
        .collect();
    for client in clients {
        println!("{}", client.await.unwrap());
    }
}
