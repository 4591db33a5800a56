/** HTTP for an app's tools. A browser tells a script only that a request failed, never why. */

function blocked(address: string): string {
  return (
    `The request to ${new URL(address, location.href).origin} failed. Either that server is out of reach, or ` +
    `it does not allow this page by CORS: it must send Access-Control-Allow-Origin: ${location.origin}.`
  );
}

/** Makes `fetch` name CORS when it fails, and so the libraries that are built on it, such as `pyfetch`. */
export function explainFailedFetches(): void {
  const realFetch = fetch;
  self.fetch = (input, options) =>
    realFetch(input, options).catch((error) => {
      if (!(error instanceof TypeError)) throw error;
      throw new TypeError(blocked(input instanceof Request ? input.url : `${input}`), { cause: error });
    });
}

/** `send` of `tabcall_worker.bridge.Page`. It blocks, as `urlopen` does. */
export function send(request: string, body: Uint8Array<ArrayBuffer> | undefined) {
  const { method, url, headers, seconds } = JSON.parse(request);
  const http = new XMLHttpRequest();
  try {
    http.open(method, url, false);
    http.responseType = "arraybuffer";
    http.timeout = seconds * 1000;
    for (const [name, value] of headers) http.setRequestHeader(name, value);
    http.send(body);
  } catch (error) {
    const { name, message } = error as Error;
    return { status: 0, reason: { NetworkError: blocked(url), TimeoutError: "timed out" }[name] ?? message };
  }
  const { status, statusText: reason, responseURL, response } = http;
  return {
    status,
    reason,
    url: responseURL,
    headers: http.getAllResponseHeaders(),
    body: new Uint8Array(response),
  };
}
