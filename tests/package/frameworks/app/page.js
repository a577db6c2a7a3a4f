'use client';

import { useEffect, useState } from 'react';
import * as tl from 'tensorloom';
import * as webgpu from 'tensorloom/webgpu';

import { exercise } from '../exercise.mjs';

export default function Page() {
  const [result, setResult] = useState();
  useEffect(() => {
    exercise(tl, webgpu).then(setResult, (error) => setResult({ error: error.message }));
  }, []);
  return <output>{JSON.stringify(result)}</output>;
}
