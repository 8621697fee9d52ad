function decodeUtf32(bytes: Buffer, littleEndian: boolean): string {
  let text = "";
  for (let at = 0; at + 4 <= bytes.length; at += 4) {
    const point = littleEndian ? bytes.readUInt32LE(at) : bytes.readUInt32BE(at);
    text += String.fromCodePoint(point > 0x10ffff ? 0xfffd : point);
  }
  return text;
}

/** Tells the encoding as YAML does: by the byte order mark, or else by the zeros around a first ASCII character. */
export function decodeText(data: Uint8Array): string {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  const start = bytes.toString("hex", 0, 4);
  const pairs = (): Buffer => Buffer.from(bytes.subarray(0, bytes.length & ~1));
  let text: string;
  if (/^(fffe0000|..000000)/.test(start)) text = decodeUtf32(bytes, true);
  else if (/^(0000feff|000000..)/.test(start)) text = decodeUtf32(bytes, false);
  else if (/^(fffe|..00)/.test(start)) text = pairs().toString("utf16le");
  else if (/^(feff|00..)/.test(start)) text = pairs().swap16().toString("utf16le");
  else text = bytes.toString("utf8");
  return text.replace(/^\ufeff+/, "");
}
