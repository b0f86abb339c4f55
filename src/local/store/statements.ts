import type { Database, Statement } from "better-sqlite3";

/** Gives the statement for a text, and compiles each text only once. */
export function prepareOnce(database: Database): (text: string) => Statement {
  const statements = new Map<string, Statement>();
  return (text) => {
    const statement = statements.get(text) ?? database.prepare(text);
    statements.set(text, statement);
    return statement;
  };
}
