import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export type Encoding = "br" | "gzip";

export interface Exchange {
  path: string;
  status: number;
  /** The whole response as it crossed the wire: head, framing and encoded body. */
  bytes: number;
}

/** Sits in front of a server and counts what it sends, so that no client's estimate is trusted. */
export class Tap implements Disposable {
  private exchanges: Exchange[] = [];
  private readonly sockets: Socket[] = [];
  private readonly listener = createServer({ noDelay: true }, (client) => this.relay(client));

  private constructor(
    private readonly upstream: URL,
    private readonly encoding: Encoding,
  ) {}

  /** With `gzip`, a browser is made to ask as it does over plain HTTP on a LAN: not for brotli. */
  static async open(upstream: string, encoding: Encoding = "br"): Promise<Tap> {
    const tap = new Tap(new URL(upstream), encoding);
    await once(tap.listener.listen(0, "127.0.0.1"), "listening");
    return tap;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.listener.address() as AddressInfo).port}/`;
  }

  /** The exchanges since the last call, in the order of their requests. */
  take(): Exchange[] {
    return this.exchanges.splice(0);
  }

  private relay(client: Socket): void {
    const server = connect({ host: this.upstream.hostname, port: Number(this.upstream.port), noDelay: true });
    this.sockets.push(client, server);
    // Neither browsers nor fetch pipeline, so what the server sends belongs to the latest request.
    let current: Exchange | undefined;
    client.on("data", (chunk) => {
      let request = chunk.toString("latin1");
      const path = /^[A-Z]+ (\S+) HTTP\//.exec(request)?.[1];
      if (path) this.exchanges.push((current = { path, status: 0, bytes: 0 }));
      if (this.encoding === "gzip") request = request.replace(/^(accept-encoding:).*/im, "$1 gzip, deflate");
      server.write(request, "latin1");
    });
    server.on("data", (chunk) => {
      if (current) {
        current.status ||= Number(chunk.toString("latin1").split(" ", 2)[1]);
        current.bytes += chunk.length;
      }
      client.write(chunk);
    });
    client.on("error", () => server.destroy()).on("end", () => server.end());
    server.on("error", () => client.destroy()).on("end", () => client.end());
  }

  [Symbol.dispose](): void {
    this.listener.close();
    for (const socket of this.sockets) socket.destroy();
  }
}
