// Preloaded into server-everything and the conformance suite, which call
// listen(port, callback) and would otherwise listen on every interface.
import { Server } from "node:net";

Server.prototype.listen = function (port, ...rest) {
  const callback = rest.find((argument) => typeof argument === "function");
  if (callback) this.once("listening", callback);
  // Given a host, listen binds a tick later, but the suite reads address() at
  // once. This is the method that listen ends in, and it binds immediately.
  this._listen2("127.0.0.1", Number(port), 4);
  return this;
};
