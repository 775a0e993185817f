function flag_send(varargin)
  % Sends one message, as octave.hpp lays it out. A value that is no matrix goes as one with -1 rows.
  global flag_run
  for k = 1:nargin
    value = varargin{k};
    if (isnumeric(value) || ischar(value) || islogical(value)) && ndims(value) == 2
      numbers = full(double(value(:)));
      varargin{k} = [size(value)'; real(numbers); imag(numbers)];
    else
      varargin{k} = [-1; 0];
    end
  end
  numbers = vertcat(varargin{:});
  fwrite(flag_run.events, [numel(numbers); numbers], 'double');
  fflush(flag_run.events);
end
