// A registry on 127.0.0.1:5000 for the real node. Its argument is a folder with an image's config.json and layer.tar.
//   private/ANYTHING   is refused
//   anything else      is not found, until `PUT /pushed/REPOSITORY` makes every tag of it that image
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

const describe = (mediaType, body) => {
  const digest = `sha256:${createHash("sha256").update(body).digest("hex")}`;
  return { body, descriptor: { mediaType, digest, size: body.length } };
};
const read = (name) => readFileSync(join(process.argv[2], name));
const config = describe("application/vnd.oci.image.config.v1+json", read("config.json"));
const layer = describe("application/vnd.oci.image.layer.v1.tar", read("layer.tar"));
const mediaType = "application/vnd.oci.image.manifest.v1+json";
const index = { schemaVersion: 2, mediaType, config: config.descriptor, layers: [layer.descriptor] };
const manifest = describe(mediaType, Buffer.from(JSON.stringify(index)));
const pushed = new Set();

createServer((request, response) => {
  if (request.method === "PUT") {
    pushed.add(request.url.replace("/pushed/", ""));
    return response.end();
  }
  const [, repository = "", type, reference] = /^\/v2\/(.+)\/(manifests|blobs)\/([^?]+)/.exec(request.url) ?? [];
  if (repository.startsWith("private/")) {
    return response.writeHead(401, { "www-authenticate": 'Basic realm="registry"' }).end();
  }
  const found = type === "manifests" ? manifest : [config, layer].find((blob) => blob.descriptor.digest === reference);
  if (!found || !pushed.has(repository)) return response.writeHead(404).end();
  const { mediaType, digest, size } = found.descriptor;
  response.writeHead(200, { "content-type": mediaType, "content-length": size, "docker-content-digest": digest });
  response.end(found.body);
})
  // containerd tries TLS first, and falls back only on an answer in plain HTTP.
  .on("clientError", (_, socket) => socket.end("HTTP/1.1 400 Bad Request\r\n\r\n"))
  .listen(5000, "127.0.0.1");
