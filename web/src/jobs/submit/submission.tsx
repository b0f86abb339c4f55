/** What submitting and rerunning share: both run a command. */

import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Login, Submitted } from "../../../../src/server/api";
import { useLogin } from "../../api/queries";
import { failedAs } from "../../api/request";
import { signOut, useServer } from "../../api/session";
import { jobPath } from "../../paths";
import { FormDialog } from "../../ui/FormDialog";
import { RetryDialog } from "../../ui/RetryDialog";

/** It goes to the new job's page. */
export function useSubmission(
  submit: (form: FormData) => Promise<Submitted>,
): UseMutationResult<Submitted, Error, FormData> {
  return useMutation({
    mutationFn: (form) =>
      submit(form).catch((error: Error) => {
        if (!failedAs(error, "unreachable")) throw error;
        throw new Error(`${error.message} It may have taken the job: look at the list before you try again.`);
      }),
    onSuccess: ({ id }) => navigate(jobPath(id)),
  });
}

interface WithLoginProps {
  title: string;
  onClose: () => void;
  /** The dialog, given the user's directory and environment. */
  children: (login: Login) => ReactNode;
}

export function WithLogin(props: WithLoginProps): ReactNode {
  return useServer().mayRunCommands ? <LoadLogin {...props} /> : <SignInAgain {...props} />;
}

function LoadLogin({ title, onClose, children }: WithLoginProps): ReactNode {
  const { data, error, refetch } = useLogin();
  if (data) return children(data);
  return (
    error && (
      <RetryDialog
        title={title}
        error={error}
        retry={() => refetch({ throwOnError: true })}
        onClose={onClose}
      >
        Your directory and environment could not be loaded.
      </RetryDialog>
    )
  );
}

function SignInAgain({ title, onClose }: WithLoginProps): ReactNode {
  const leaving = useMutation({ mutationFn: signOut });
  return (
    <FormDialog
      title={title}
      submitLabel="Sign in again"
      change={leaving}
      onSubmit={() => leaving.mutate()}
      onClose={onClose}
    >
      <p>
        To run commands, you must have signed in at this very address. The cookie alone is not enough, because
        a browser sends it to every port of the host.
      </p>
    </FormDialog>
  );
}
