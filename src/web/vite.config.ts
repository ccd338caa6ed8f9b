import { defineConfig } from 'vite'

export default defineConfig({
  // Relative addresses, so that a proxy may serve the node under a prefix.
  base: './',
  logLevel: 'warn',
  build: {
    outDir: '../../dist/web',
    emptyOutDir: true,
    modulePreload: false,
    rolldownOptions: {
      // The client library imports it only where there is no WebSocket.
      external: ['ws'],
      output: { entryFileNames: 'dashboard.js', assetFileNames: 'dashboard[extname]' },
    },
  },
})
