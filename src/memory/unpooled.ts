/**
 * The same bytes in memory of their own. A small Buffer is a slice of a 64 KiB pool, all of which lives as long as the
 * slice does, and is copied with it to another thread.
 */
export function unpooled(bytes: Buffer): Buffer {
  return bytes.length === bytes.buffer.byteLength ? bytes : Buffer.from(new Uint8Array(bytes).buffer);
}
