export const siteCodes = {
  server_code_needed: { status: 422, meaning: 'A static site calls functions or PHP that only a server can run.' },
  password_not_applied: { status: 422, meaning: 'A `Basic-Auth` rule would not take effect, leaving the app public.' },
  page_broken: { status: 422, meaning: 'The new home page cannot work, so the live version was kept.' },
};
