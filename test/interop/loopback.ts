// Keeps a program that names only a port, and would listen on every interface, on loopback. Load it with --import.
import { Server } from "node:http";
import { Server as NetServer } from "node:net";

Server.prototype.listen = function (this: Server, port?: unknown, ready?: unknown): Server {
  NetServer.prototype.listen.call(this, { port: Number(port), host: "127.0.0.1" }, ready as () => void);
  return this;
};
