import { defineConfig } from 'vite'

// A build of its own, so that spectators download none of it.
export default defineConfig({
  base: './',
  logLevel: 'warn',
  publicDir: '../public',
  build: {
    outDir: '../../../dist/web/console',
    emptyOutDir: true,
    copyPublicDir: false,
    modulePreload: false,
    rolldownOptions: {
      // The page is at /console, so these are the addresses /console/app.js and /console/app.css.
      output: { entryFileNames: 'console/app.js', assetFileNames: 'console/app[extname]' },
    },
  },
})
