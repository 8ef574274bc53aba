export const operationCodes = {
  cannot_start: { status: 500, meaning: 'The server refused to start. The message names the setting to change.' },
};
