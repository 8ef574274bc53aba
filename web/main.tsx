import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { Gate } from './session/gate.js';
import { takeTokenFromLink } from './session/token.js';
import { applyTheme } from './shell/theme-button.js';
import { Workspace } from './shell/workspace.js';
import './styles/index.css';

takeTokenFromLink();
addEventListener('hashchange', takeTokenFromLink);
applyTheme();

// A file dropped beside the target would otherwise replace the workspace.
for (const type of ['dragover', 'drop'] as const) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes('Files') && event.preventDefault());
}

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <Gate>
      <Workspace />
    </Gate>
  </StrictMode>,
);
