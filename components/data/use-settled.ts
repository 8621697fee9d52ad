import { useEffect, useState } from "react";

/** A value once it has stopped changing, so that typing does not send a request for each key. */
export function useSettled<Value>(value: Value, milliseconds: number = 120): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}
