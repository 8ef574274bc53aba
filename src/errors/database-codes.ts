export const databaseCodes = {
  database_unavailable: {
    status: 503,
    meaning: "The PostgreSQL cluster for apps is missing or does not answer, or it lacks the project's database.",
  },
  no_database: { status: 404, meaning: 'The project has no database.' },
  data_loss_refused: {
    status: 422,
    meaning: 'The release command would destroy data. Send `allowDataLoss` to let it.',
  },
  database_driver_unsupported: { status: 422, meaning: "The app's driver works only with another host's databases." },
  invalid_dump: { status: 422, meaning: 'The dump is damaged, or one of its statements failed.' },
  query_failed: { status: 422, meaning: 'The database refused the SQL, or it took too long.' },
};
