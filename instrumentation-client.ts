// Zod otherwise tries eval, which the Content-Security-Policy forbids and the browser reports. It reads this global
// when it loads, which the list does not wait for.
Object.assign(globalThis, { __zod_globalConfig: { jitless: true } });
