import { deserialize, serialize } from "node:v8";
import type { Tree, YamlNode } from "./tree";

/*
 * Copying a tree from thread to thread would hold the receiver nearly as long as parsing it. So it goes as one flat list:
 * for each node its line and its form, and then its scalar, the number of the content that it shares, or its children.
 * Each text is sent once, since aliases can repeat a large one thousands of times.
 */
const [SCALAR, TEXT, SHARED, LIST, MAP] = [0, 1, 2, 3, 4];

export function packTree({ root, ...rest }: Tree): Uint8Array {
  const flat: unknown[] = [];
  const numbers = new Map<object, number>();
  const texts = new Map<string, number>();
  const numberOf = (text: string): number => texts.get(text) ?? texts.set(text, texts.size).size - 1;
  const write = ({ line, content, size, depth }: YamlNode): void => {
    if (typeof content === "string") return void flat.push(line, TEXT, numberOf(content));
    if (typeof content !== "object" || content === null) return void flat.push(line, SCALAR, content);
    const known = numbers.get(content);
    if (known !== undefined) return void flat.push(line, SHARED, known);
    if (Array.isArray(content)) {
      flat.push(line, LIST, content.length, size, depth);
      content.forEach(write);
    } else {
      flat.push(line, MAP, content.size, size, depth);
      for (const [key, value] of content) {
        flat.push(numberOf(key));
        write(value);
      }
    }
    numbers.set(content, numbers.size);
  };
  write(root);
  return serialize([rest, flat, [...texts.keys()]]);
}

export function unpackTree(bytes: Uint8Array): Tree {
  const [rest, flat, texts] = deserialize(bytes) as [Omit<Tree, "root">, unknown[], string[]];
  const collections: YamlNode[] = [];
  let at = 0;
  const number = (): number => flat[at++] as number;
  const text = (): string => texts[number()] as string;
  const read = (): YamlNode => {
    const line = number();
    const form = number();
    if (form === SCALAR) return { line, content: flat[at++] as YamlNode["content"], size: 1, depth: 0 };
    if (form === TEXT) return { line, content: text(), size: 1, depth: 0 };
    if (form === SHARED) return { ...(collections[number()] as YamlNode), line };
    const [length, size, depth] = [number(), number(), number()];
    const content = form === LIST ? new Array<YamlNode>(length) : new Map<string, YamlNode>();
    for (let index = 0; index < length; index++) {
      if (Array.isArray(content)) content[index] = read();
      else content.set(text(), read());
    }
    const node = { line, content, size, depth };
    collections.push(node);
    return node;
  };
  return { ...rest, root: read() };
}
