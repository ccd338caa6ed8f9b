// What a bundler for a browser or a phone takes in place of `ws`, by package.json. Those have a WebSocket of their own.
export default undefined
