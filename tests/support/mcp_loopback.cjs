// The everything server has no setting for its address, and would listen on all of them.
const { Server } = require("node:http");

Server.prototype.listen = function (port, ready) {
  const options = { port: Number(port), host: "127.0.0.1" };
  return Object.getPrototypeOf(Server.prototype).listen.call(this, options, ready);
};
