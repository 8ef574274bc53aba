export const runCodes = {
  service_needed: { status: 422, meaning: 'The command has no service to run in, or several. Name one that has code.' },
  too_many_runs: { status: 409, meaning: 'The account has as many runs at once as it may. Wait, or cancel one.' },
  data_in_use: { status: 409, meaning: 'A deployment has the data to itself. Run the command when it has ended.' },
};
