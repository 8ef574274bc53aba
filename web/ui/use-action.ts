import { useMutation, useQueryClient } from '@tanstack/react-query';

/** A change on the server. It counts as done once the page shows the result. */
export function useAction<Result, Input = void>(act: (input: Input) => Promise<Result>) {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: act,
    onSuccess: () => queries.invalidateQueries(),
    // A change made offline fails at once, rather than happening unannounced later.
    networkMode: 'always',
    gcTime: 0,
  });
}
