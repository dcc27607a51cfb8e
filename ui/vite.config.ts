import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    // The content policy allows no data: addresses for fonts.
    assetsInlineLimit: 0,
    // The bundle is read from the binary, not from a network.
    chunkSizeWarningLimit: 2000,
    reportCompressedSize: false,
  },
});
