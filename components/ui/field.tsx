"use client";
import { ChevronDown } from "lucide-react";
import {
  useEffectEvent,
  useLayoutEffect,
  useRef,
  type ChangeEvent,
  type ComponentProps,
  type ReactNode,
  type RefObject,
} from "react";

type Field = HTMLInputElement | HTMLSelectElement;

function isEdited(field: Field, rendered: string | boolean): boolean {
  if (typeof rendered === "boolean") return "checked" in field && field.checked !== rendered;
  // A field tidies what it is given, such as line breaks, which is no edit.
  const untouched = Object.assign(field.cloneNode(true) as Field, { value: rendered });
  return field.value !== untouched.value;
}

/**
 * The server's first paint takes input before the scripts have loaded, and React would put its own value back. The
 * field with this ref reports such input as a change.
 */
export function useEarlyInput<Element extends Field>(
  rendered: string | boolean,
  onChange: ((event: ChangeEvent<Element, Element>) => void) | undefined,
): RefObject<Element | null> {
  const ref = useRef<Element>(null);
  const report = useEffectEvent((target: Element) => {
    if (isEdited(target, rendered)) onChange?.({ target } as ChangeEvent<Element, Element>);
  });
  useLayoutEffect(() => {
    if (ref.current) report(ref.current);
  }, []);
  return ref;
}

export function Input(props: Omit<ComponentProps<"input">, "ref"> & { value: string }): ReactNode {
  return <input className="field" {...props} ref={useEarlyInput(props.value, props.onChange)} />;
}

export function Select(props: Omit<ComponentProps<"select">, "ref"> & { value: string }): ReactNode {
  return (
    <div className="relative">
      <select {...props} ref={useEarlyInput(props.value, props.onChange)} className="field appearance-none pr-8" />
      <ChevronDown className="pointer-events-none absolute top-1/2 right-2.5 -translate-y-1/2 text-muted" />
    </div>
  );
}
